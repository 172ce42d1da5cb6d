# The globals that selene is to expect.
base: lua51
globals:
  vim:
    any: true
