"""Cleaning files: one (`single`), or many (`many`) on every core or on a cluster.

plan, changes      which files a run takes, and where each goes
dispatch, pools    handing them to workers
progress, results  how far it is, and what became of each
"""
