# The clang-tidy aspect and the script that runs every linter.
