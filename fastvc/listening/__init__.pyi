from .analysis import Results as Results
from .analysis import results as results
from .creation import create as create
from .design import Design as Design
from .report import write_results as write_results
from .server import serve as serve
from .web import make_app as make_app
