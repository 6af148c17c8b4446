"""What the kinds that show the route share: the participant is led along it, and answers once they have seen it all."""
