"""This package builds the report: settings, runs, tables, findings, figures, pages, the site.

Installed, this package is named `mnistreg_report`, so its imports are relative.
"""
