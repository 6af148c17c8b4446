"""The languages of participants' pages. Each is a gettext .po file: shipped in navstudy/locale, or the lab's own in
the home's `locale` folder, whose entries come first."""
