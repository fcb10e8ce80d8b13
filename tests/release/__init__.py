"""What the first release wrote, sent and documented still works.

`v0.1.0/` holds that release's wheel, and a home and an exchange that `record.py` recorded from it.
When one of these tests fails, fix the code. Users have those files, so they are never edited to fit.
"""
