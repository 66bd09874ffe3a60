from sitemapbot.cli.main import main

main(prog_name="sitemapbot")
