"""Audits and scrubs transcripts and recorded traffic, with the proxy's own rules and conversation code.

A file's syntax (`containers`) gives records, its format (`readers`) gives messages and exchanges, and the rules turn
those into `moments`, which hold no raw text. `tally` counts them, `assemble` joins the files, and `reports` writes.
"""
