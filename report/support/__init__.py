"""This package has what every stage needs: errors, the terminal, files and a report's folder."""
