document.documentElement.dataset.theme = localStorage.getItem("pilothouse.theme") ?? "system";
