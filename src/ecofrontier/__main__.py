from ecofrontier.cli import main

main()
