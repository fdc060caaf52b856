package names

// AwaitsWindow begins a record's progress while nothing may move until a window opens.
const AwaitsWindow = "window: "
