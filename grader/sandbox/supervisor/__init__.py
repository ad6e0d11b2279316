"""The first process in a sandbox. It runs one command at a time for the host, and measures it.

These modules are sent to the sandbox as source. They may import only each other and the standard
library, and must run on Python 3.9.
"""
