"""What is drawn of an analysis, for the report page and for `Analysis.plot`.

summary    an analysis of any length, averaged into a fixed size
panels     the pictures and their scales
figure     matplotlib
"""
