"""Claims, the checks that bear on them, and the runner that derives their statuses.

This is the framework. The claims themselves are in `verigame.thesis`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
