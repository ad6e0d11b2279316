"""Makes the reference pages and the JSON Schemas that scripts/write-reference writes."""

NOTICE = "Written from the code by scripts/write-reference. Change the code, and not this file."
