#!/usr/bin/env python3
"""Runs a command, and prints the most bytes that it had resident.

A child starts with its parent's peak, so the parent must be small.
"""

import resource
import subprocess
import sys

subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
