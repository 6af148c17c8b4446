from navstudy.management.commands import serve
from navstudy.management.progress import progress_bar
from navstudy.management.site import sign_in_url, site_url
from navstudy.services.studies.demo import ensure_demo, ensure_other_kinds


class Command(serve.Command):
    help = "Run the site with ready studies of every kind in the demo house."

    def introduce(self, port: int) -> None:
        with progress_bar("Preparing the demo house") as progress:
            study, researcher = ensure_demo(progress)
        others = ensure_other_kinds(researcher)
        self.stdout.write(f"\n  Participant link:    {site_url(port)}/s/{study.slug}/")
        self.stdout.write(f"  Researcher sign-in:  {sign_in_url(researcher, port)}")
        self.stdout.write("\n  Other kinds of study:")
        for other in others:
            self.stdout.write(f"    {other.config.kind:<19}{site_url(port)}/s/{other.slug}/")
        self.stdout.write("\n  The sign-in link works once. Press Ctrl+C to stop.\n\n")
