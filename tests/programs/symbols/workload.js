// workload.js SECONDS: JIT code, the engine's built-in routines and its garbage collector.
function fibonacci(n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function shuffleRows() {
    const rows = Array.from({length: 2000}, (_, i) => ({key: i, name: String(i * 7919 % 2003)}));
    return JSON.parse(JSON.stringify(rows)).sort((a, b) => a.name < b.name ? -1 : 1);
}

function serve() {
    while (process.cpuUsage().user < process.argv[2] * 1e6) {
        fibonacci(27);
        shuffleRows();
    }
}

serve();
