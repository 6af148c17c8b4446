import re
from html.parser import HTMLParser


class Fields(HTMLParser):
    """What a browser would send from the page's design form."""

    def __init__(self, page):
        super().__init__()
        self.values, self.select, self.textarea = {}, None, None
        self.feed(re.sub(r"<template.*?</template>", "", page.text.partition('id="design"')[2], flags=re.DOTALL))

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "input" and (given["type"] != "checkbox" or "checked" in given):
            self.values[given["name"]] = given.get("value", "on" if "checked" in given else "")
        elif tag in ("select", "textarea"):
            setattr(self, tag, given["name"])
        elif tag == "option" and ("selected" in given or self.select not in self.values):
            self.values[self.select] = given["value"]

    def handle_data(self, data):
        if self.textarea:
            self.values[self.textarea], self.textarea = data.removeprefix("\n"), None
