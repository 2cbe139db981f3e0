from trueerror.cli.main import main

main()
