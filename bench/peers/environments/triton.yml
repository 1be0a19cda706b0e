# NVIDIA's client of the Open Inference Protocol, which the tests run unchanged against the server.
channels: [conda-forge]
dependencies:
  - python=3.12
  - tritonclient
  - geventhttpclient
  - python-rapidjson
  - aiohttp
