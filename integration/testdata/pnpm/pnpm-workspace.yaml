packages:
  - gen
  - packages/*
