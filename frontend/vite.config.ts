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
    chunkSizeWarningLimit: 1000,
    rollupOptions: {
      input: "src/main.tsx",
      output: { entryFileNames: "main.js", assetFileNames: "main[extname]" },
    },
  },
});
