from .proof import Proof as Proof
from .terms import IndexSet as IndexSet
from .terms import Term as Term
from .terms import exp as exp
from .terms import log as log
from .terms import sqrt as sqrt
from .vectors import Vector as Vector
