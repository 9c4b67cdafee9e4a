#!/usr/bin/env python
from agent_platform.cli import main

if __name__ == "__main__":
    main()
