#version 120

attribute vec4 event;  // x, y, phase, code

uniform mat4 matrix;
uniform float playhead;  // its phase
uniform vec3 lookup;  // weighs code, age and 1 into a place in `colours`
uniform sampler2D colours;
uniform float size;
uniform float haze;

varying vec4 colour;

void main() {
    // The quarter keeps an age that rounds to just below zero from wrapping round.
    float age = fract(playhead - event.z + 0.25) - 0.25;
    vec4 place = matrix * vec4(event.xy, age, 1.0);
    vec4 entry = texture2DLod(colours, vec2(dot(lookup, vec3(event.w, age, 1.0)), 0.5), 0.0);
    float depth = 0.5 + 0.5 * place.z;
    colour = vec4(entry.rgb, 1.0) * (1.0 - haze * depth * depth * (1.0 - 0.6 * entry.a));
    gl_Position = vec4(place.xy, depth - entry.a, 1.0);
    gl_PointSize = size;
}
