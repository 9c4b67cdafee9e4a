import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

// Django's template names main.js and main.css. Each page is a chunk that main.js loads.
export default defineConfig({
  plugins: [react()],
  base: "/static/app/",
  build: {
    outDir: "../agent_platform/static/app",
    emptyOutDir: true,
    cssCodeSplit: false,
    // For older browsers light-dark() would be rewritten into something that needs its own color-scheme rule.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    chunkSizeWarningLimit: 1000,
    rollupOptions: {
      input: "src/main.tsx",
      // A dependency's "use no memo" speaks to React's compiler, which this build doesn't run.
      onLog: (level, log, report) => log.code === "MODULE_LEVEL_DIRECTIVE" || report(level, log),
      output: { entryFileNames: "main.js", assetFileNames: "main[extname]" },
    },
  },
});
