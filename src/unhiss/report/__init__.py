"""Seeing what the estimator did: a web page for a file, or a figure for an `Analysis`.

survey     one pass over a recording, which gathers all that its page shows
headlines  the figures at the top, in plain words
excerpts   the audio that a page carries
charts     HTML, SVG and PNG for the pictures
page       the whole page, from page.html, page.css and page.js
"""

from unhiss.pictures.figure import plot_analysis
from unhiss.report.page import write_report

__all__ = ["plot_analysis", "write_report"]
