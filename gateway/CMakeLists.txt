# One library a folder. test/lint/floors.py has the floors, and checks that includes run only downward.
foreach(folder IN ITEMS
    io
    hosts http journal redis transports
    links settings
    telemetry
    archive commanding
    interfaces
    cosmos sinks
    api
    service)
  add_subdirectory(${folder})
endforeach()
