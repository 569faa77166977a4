from .result import Comparison as Comparison
from .verb import compare as compare
