from cropsteer.cli.main import main

main()
