from roomwalk.perception.tina.objects import Box as Box
from roomwalk.perception.tina.objects import Detection as Detection
