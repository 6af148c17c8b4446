/** The two pages of a scene. */
import "./styles/scenes.css";

import { pageData } from "./researcher/tour";
import { Editor, type EditorData } from "./scenes/editor";
import { RouteMaker, type RoutesData } from "./scenes/routes";

if (document.getElementById("route-list")) new RouteMaker(pageData<RoutesData>());
else new Editor(pageData<EditorData>());
