SwaggerUIBundle({
  url: "/agent/schema",
  dom_id: "#swagger-ui",
  deepLinking: true,
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
    return request;
  },
});
