"""The parent of everything in a sandbox. It runs and measures one command at a time.

These modules are sent to the sandbox as source. They may import only each other and the standard
library, and must run on Python 3.9.
"""
