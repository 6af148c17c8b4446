"""The navstudy site: a Django project and its one app."""
