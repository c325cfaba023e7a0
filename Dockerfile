ARG BASE_IMAGE=node:26-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
# LevelDB's package ships its binaries, so nothing needs an install script.
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM ${BASE_IMAGE}
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/bin bin
COPY --from=build /app/dist dist
COPY --from=build /app/docs docs
RUN ln -s /app/bin/queuestone.js /usr/local/bin/queuestone && mkdir /data && chown 1000:1000 /data
ENV NODE_ENV=production QUEUESTONE_HOST=0.0.0.0 QUEUESTONE_LOCATION=/data
# The base image's "node" user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 10001
HEALTHCHECK --interval=5s --timeout=5s --start-period=30s CMD ["node", "/app/dist/cli/health-probe.js"]
ENTRYPOINT ["queuestone"]
