from roomwalk.perception.tina.answering import DEFAULT_ANSWERER as DEFAULT_ANSWERER
from roomwalk.perception.tina.answering import Answerer as Answerer
from roomwalk.perception.tina.answering import load_answerer as load_answerer
