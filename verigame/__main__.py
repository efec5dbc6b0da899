import os
import sys

if __name__ == "__main__":
    # `python -m` searches the current folder first, where a user's file may shadow a library.
    if sys.path[0] == os.getcwd():
        sys.path.append(sys.path.pop(0))
    from verigame.cli import main

    main()
