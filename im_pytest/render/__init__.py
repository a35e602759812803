"""Views of a Report. Only the HTML ones import jinja2, which is slow to load."""
