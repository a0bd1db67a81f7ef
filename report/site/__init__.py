"""This package writes the site: pages, PDF, slides, explorer and downloads."""
