"""The questionnaires before and after the routes. They are asked once, whatever the kind of trial between them."""
