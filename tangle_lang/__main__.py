from tangle_lang.cli.main import main

main()
