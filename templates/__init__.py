"""Jinja2 templates and CSS, installed as im_pytest.templates."""
