"""Views, forms and consumers. They read freely and write only through the services."""
