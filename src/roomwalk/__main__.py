from roomwalk.cli import main

main()
