from fn_templating.cli.main import main

main()
