"""Cleaning files (`single`, `many`) and measuring them (`measure_single`, `measure_many`).

lists, plan, changes      which files a run takes, and where each goes
running, dispatch, pools  handing them to workers, on every core or on a cluster
effects                   what cleaning did to a file
progress, results         how far a run is, and what became of each file
table, log                those results as CSV
"""
