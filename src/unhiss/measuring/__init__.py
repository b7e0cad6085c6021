"""A recording's figures with no clean reference, and what cleaning did to them.

figures    what is reported
meter      blocks in, figures out: the one door for arrays, files, the log and the report
listener   the network's view of each frame
powers     each frame's power, from the samples
passage    pauses and noise in a few seconds of frames
pauses     the frames in which "lowered by" is measured
totals     passages added up, and the active speech level
peaks      the peak, and clipping
spectrum   bandwidth and hum
"""

from unhiss.measuring.figures import Change, Measurement
from unhiss.measuring.meter import Meter, compare, measure

__all__ = ["Change", "Measurement", "Meter", "compare", "measure"]
