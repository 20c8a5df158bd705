import { QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { setNonce } from "get-nonce";
import { lazy, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/query-client";
import { router } from "./router";
import { Toaster } from "./ui/toast";
import { TooltipProvider } from "./ui/tooltip";

// Dialogs lock scrolling with a <style> element, which the content security policy admits only with this nonce.
setNonce(document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce ?? "");

const root = document.getElementById("root") as HTMLElement;
const SignIn = lazy(() => import("./sign-in/page"));

createRoot(root).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <TooltipProvider delayDuration={300}>
        {root.dataset.signIn ? <SignIn door={JSON.parse(root.dataset.signIn)} /> : <RouterProvider router={router} />}
        <Toaster />
      </TooltipProvider>
    </QueryClientProvider>
  </StrictMode>,
);
