def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="fewer runs, and only the fast peers")
    parser.addoption("--suite", default="direct", help="the family of cases to run")
