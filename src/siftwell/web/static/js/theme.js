// Runs before the first paint, so that a chosen theme never flashes. Without one, the system's applies.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "system";
